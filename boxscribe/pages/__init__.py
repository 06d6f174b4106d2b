"""What the HTML reports share: their layout, style, search and content security policy."""
