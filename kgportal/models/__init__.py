from kgportal.models.accounts import Role, Token, User
from kgportal.models.project import Project

__all__ = ["Project", "Role", "Token", "User"]
