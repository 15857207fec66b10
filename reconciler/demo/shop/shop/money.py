from decimal import ROUND_DOWN, Decimal

CENT = Decimal("0.01")


def to_cents(amount):
    return amount.quantize(CENT, ROUND_DOWN)
