"""aiclean turns messy spreadsheets into verified tables."""
