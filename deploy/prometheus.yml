# Finds every container of the Compose file, when Prometheus runs on the same network.
rule_files: [alerts.yml]
scrape_configs:
  - job_name: bankwire
    scrape_interval: 30s
    dns_sd_configs:
      - {names: [scraper, worker, desk], type: A, port: 9470}
