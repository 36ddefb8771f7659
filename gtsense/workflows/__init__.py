"""What each command that trains does, top to bottom. They decide; `tracking/` records."""
