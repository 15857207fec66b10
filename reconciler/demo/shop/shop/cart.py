from decimal import Decimal

from .money import to_cents


def total(prices, tax_rate="0"):
    net = sum(map(Decimal, prices), Decimal(0))
    return to_cents(net * (1 + Decimal(tax_rate)))
