from hypothesis import HealthCheck, settings

# Seeded, and with no deadline: no test's outcome depends on chance or on time.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
