from decimal import Decimal
from unittest import TestCase

from shop import cart, receipt


class Shop(TestCase):
    def test_prices_add_up(self):
        self.assertEqual(cart.total(["1.10", "2.20"]), Decimal("3.30"))

    def test_a_small_fraction_of_a_cent_is_dropped(self):
        self.assertEqual(cart.total(["1.01"], tax_rate="0.1"), Decimal("1.11"))

    def test_a_receipt_line_names_the_item(self):
        self.assertIn("tea", receipt.line("tea", Decimal("2.50")))
