# Add the job to your own prometheus.yml, with a target for each machine.
scrape_configs:
  - job_name: joulekit
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:9779"]
