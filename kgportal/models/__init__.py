from kgportal.models.accounts import Role, User
from kgportal.models.project import Project

__all__ = ["Project", "Role", "User"]
