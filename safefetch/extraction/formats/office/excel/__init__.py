"""Excel workbooks (ECMA-376, SpreadsheetML)."""
