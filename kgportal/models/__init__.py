from kgportal.models.accounts import Role, Token, User
from kgportal.models.processes import Process
from kgportal.models.project import Project

__all__ = ["Process", "Project", "Role", "Token", "User"]
