"""What leaves the store for people to read: slips, reports and exports."""
