// Search fetches each page for its excerpt, which a browser blocks for file: URLs.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
