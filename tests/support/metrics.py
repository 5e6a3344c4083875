"""/metrics, as Prometheus's own parser reads it."""

from prometheus_client.parser import text_string_to_metric_families


def scrape(server):
    """Each value by its name and its labels' values, such as "conductor_attention idle"."""
    text = server.api.get("/metrics").raise_for_status().text
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
