"""What the portal tells its operator: logs, request metrics, and which processes live."""
