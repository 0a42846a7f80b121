//! The Grimoire, on SQLite and on PostgreSQL.

mod archive;
mod guests;
mod learning;
mod recall;
mod spelling;
mod writes;

use std::ops::Deref;

use bardo_tools::runtime::clock;
use bardo_tools::{Call, Caller, Result, Rights, Settings, ToolRegistry, Value, json};
use bardo_tools_testkit::Postgres;
use tempfile::TempDir;

/// A Golem with a store of its own and no chain.
struct Mind {
    golem: ToolRegistry,
    _home: TempDir,
    _postgres: Option<Postgres>,
}

impl Mind {
    fn new() -> Self {
        Self::on(None)
    }

    fn on_each_store() -> [Self; 2] {
        [Self::new(), Self::on(Some(Postgres::start()))]
    }

    fn on(postgres: Option<Postgres>) -> Self {
        let (mut settings, home) = (Settings::default(), TempDir::new().unwrap());
        settings.home = Some(home.path().to_owned());
        settings.database_url = postgres.as_ref().map(|postgres| postgres.url().into());
        let golem = ToolRegistry::from_settings(settings).unwrap();
        Self { golem, _home: home, _postgres: postgres }
    }

    async fn ok(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).await.unwrap()
    }

    async fn note(&self, text: &str) -> Value {
        self.ok("memory_store_episode", json!({ "text": text })).await
    }

    async fn search(&self, query: &str) -> Vec<String> {
        texts(&self.ok("memory_search", json!({ "query": query })).await["entries"])
    }

    async fn as_guest(&self, guest: &str, tool: &str, arguments: Value) -> Result<Value> {
        let caller = Caller::remote(guest, Rights::Feedback);
        self.invoke(&caller, Call::new(tool, arguments)).await?.to_value()
    }

    /// Entries from the past can only be imported.
    async fn import(&self, entries: Vec<Value>) -> Result<Value> {
        let data = json!({ "format": "bardo-grimoire", "version": 1, "entries": entries });
        self.call("memory_import_grimoire", json!({ "data": data })).await
    }

    async fn export(&self) -> Value {
        self.ok("memory_export_grimoire", json!({})).await
    }
}

impl Deref for Mind {
    type Target = ToolRegistry;

    fn deref(&self) -> &ToolRegistry {
        &self.golem
    }
}

/// An entry that was made so many days ago. `serial` keeps those of one day apart.
fn aged(kind: &str, text: &str, days: u64, serial: u64) -> Value {
    let at = clock::now() - days * 24 * 3600;
    let id = format!("mem_{:016x}", ((at * 1000) << 21) + serial);
    json!({ "id": id, "kind": kind, "text": text, "author": "local", "created_at": at, "updated_at": at })
}

fn texts(entries: &Value) -> Vec<String> {
    entries.as_array().unwrap().iter().map(|entry| entry["text"].as_str().unwrap().into()).collect()
}
