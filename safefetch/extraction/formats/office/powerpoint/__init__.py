"""PowerPoint decks (ECMA-376, PresentationML)."""
