"""Running sources by their cron lines."""
