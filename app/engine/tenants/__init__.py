"""What an admin can do to tenants."""
