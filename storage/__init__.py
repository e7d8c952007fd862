"""Tables, migrations and the queries on them, the same for SQLite and PostgreSQL."""
