def line(name, amount):
    return f"{name}: {amount}"
