//! What a registry counts and times.

use std::time::Duration;

use prometheus_client::encoding::text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type Labels<const N: usize> = [(&'static str, String); N];
type Latencies = Family<Labels<1>, Histogram, fn() -> Histogram>;

/// The metrics of one registry.
#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    tool_calls: Family<Labels<2>, Counter>,
    tool_latency: Latencies,
    rpc_latency: Latencies,
}

impl Default for Metrics {
    fn default() -> Self {
        // From 100 µs, a warm quote, to 26 s, a write that waits for its block.
        let latencies = || {
            Latencies::new_with_constructor(|| Histogram::new(exponential_buckets(1e-4, 4.0, 10)))
        };
        let (tool_calls, tool_latency, rpc_latency) = (Family::default(), latencies(), latencies());
        let mut registry = Registry::with_prefix("bardo");
        registry.register("tool_calls", "Calls by tool and outcome", tool_calls.clone());
        registry.register("tool_latency_seconds", "Time of a call", tool_latency.clone());
        registry.register(
            "rpc_latency_seconds",
            "Time of a request to a node",
            rpc_latency.clone(),
        );
        Self { registry, tool_calls, tool_latency, rpc_latency }
    }
}

impl Metrics {
    /// The series of one tool. Keep the result: recording through it needs no look-up.
    pub fn tool(&self, name: &str) -> ToolMeter {
        let tool = || ("tool", name.to_owned());
        let calls = |outcome: &str| {
            self.tool_calls.get_or_create_owned(&[tool(), ("outcome", outcome.to_owned())])
        };
        let latency = self.tool_latency.get_or_create_owned(&[tool()]);
        ToolMeter { ok: calls("ok"), failed: calls("error"), latency }
    }

    pub(crate) fn record_rpc(&self, chain: &str, took: Duration) {
        self.rpc_latency.get_or_create(&[("chain", chain.to_owned())]).observe(took.as_secs_f64());
    }

    /// Every metric, in the OpenMetrics text format that Prometheus reads.
    pub fn render(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("writing to a string cannot fail");
        page
    }
}

/// The series of one tool.
#[derive(Debug)]
pub struct ToolMeter {
    ok: Counter,
    failed: Counter,
    latency: Histogram,
}

impl ToolMeter {
    /// Counts one finished call.
    pub fn record(&self, succeeded: bool, took: Duration) {
        if succeeded { &self.ok } else { &self.failed }.inc();
        self.latency.observe(took.as_secs_f64());
    }
}
