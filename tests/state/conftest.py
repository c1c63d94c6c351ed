from tests.storage.conftest import claims, rows, saved, served  # noqa: F401
