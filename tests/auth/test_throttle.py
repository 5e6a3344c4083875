import pytest

from conductor.auth.throttle import MAX_GUESSES, WINDOW_S, Throttle
from conductor.errors import Limited


def test_it_holds_one_address_back_for_one_window():
    now = 0
    throttle = Throttle(lambda: now)
    for guess in range(MAX_GUESSES):
        throttle.check("a")
        throttle.fail("a", str(guess))
    now = WINDOW_S - 1
    with pytest.raises(Limited, match="Try again in 1 s"):
        throttle.check("a")
    throttle.check("b")
    now = WINDOW_S
    throttle.check("a")


def test_the_addresses_of_one_ipv6_network_count_as_one():
    throttle = Throttle()
    for guess in range(MAX_GUESSES):
        throttle.fail(f"2001:db8::{guess}", str(guess))
    with pytest.raises(Limited):
        throttle.check("2001:db8::ffff")
    throttle.check("2001:db8:0:1::1")
