"""Tables, migrations and the queries on them, the same for SQLite and PostgreSQL."""

import released  # noqa: F401
