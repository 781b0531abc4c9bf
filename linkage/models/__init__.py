from linkage.models.comparisons import Comparison, Departure, DuplicateGroup, GroupMember, Succession

__all__ = ["Comparison", "Departure", "DuplicateGroup", "GroupMember", "Succession"]
