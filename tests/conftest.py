"""Property tests are seeded and quick. `pytest --hypothesis-profile=long` searches afresh."""

from hypothesis import HealthCheck, settings

import nn  # noqa: F401  (first, or collecting the doctests of one file would load that file twice)

patient = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", patient, derandomize=True, max_examples=200)
settings.register_profile("long", patient, derandomize=False, max_examples=10_000, print_blob=True)
settings.load_profile("quick")
