"""What people read: sections, tables and the page."""
