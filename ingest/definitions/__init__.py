"""A source's definition: its shape, its checks, and how it is stored."""
