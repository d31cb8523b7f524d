"""The scholarly databases, behind one client."""
