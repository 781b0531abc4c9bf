from kgportal.models.accounts import Role, Token, User
from kgportal.models.jobs import Lease
from kgportal.models.processes import Process
from kgportal.models.project import Project

__all__ = ["Lease", "Process", "Project", "Role", "Token", "User"]
