"""Tables and all SQL, in SQLAlchemy Core over asyncpg."""
