import numpy as np
import pytest

from audiosep.signal.domains import Domain


@pytest.mark.parametrize(("loss", "fitted"), [("is", 9), ("kl", 3), ("frobenius", 3)])
def test_only_itakura_saito_is_fitted_to_power(loss, fitted):
    domain = Domain.of(loss)
    assert domain.from_power(np.array(9.0)) == fitted == 3**domain.degree
    assert domain.to_power(np.array(fitted)) == 9
