"""Cutting Markdown into statements that keep their meaning when each stands alone."""
