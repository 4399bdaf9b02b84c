"""Reading and cutting media files: locators, splicers, cutters and header surgery."""
