import pytest

from .samples import sample


@pytest.mark.parametrize("name", ["tsqr", "lstsq"])
def test_a_wrong_second_output_is_caught(name):
    given = sample(name)
    first, second = given.operator(*given.arguments)
    given.check((first, second))
    with pytest.raises(AssertionError):
        given.check((first, 1.001 * second))
