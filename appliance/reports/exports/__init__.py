"""Records in formats that other tools read: tidy CSV, FHIR R4 and TRC."""
