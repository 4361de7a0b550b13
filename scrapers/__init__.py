"""Sources to articles: polite HTTP, feeds, sitemaps, pages and schedules."""
