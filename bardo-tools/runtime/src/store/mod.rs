//! The database: SQLite in the home folder, or PostgreSQL, through one code path.
//!
//! Write queries in the SQL that both share, with `$1` parameters and only `TEXT` and `BIGINT`
//! columns.

mod columns;
mod migrations;

use std::fmt;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bardo_tools::{Code, Error, Result};
use secrecy::{ExposeSecret, SecretString};
pub use sqlx;
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use tokio::sync::OnceCell;
use url::Url;

pub use self::columns::{bigint, from_json, now, to_json};
use crate::files::private_folder;
use crate::task::blocking;

/// The store cannot be read or written. Nothing that depends on it goes ahead.
pub const STORE_UNAVAILABLE: Code = Code::retryable("EXECUTION_STORE_UNAVAILABLE");

const SQLITE_FILE: &str = "bardo.db";
/// Readers never block the writer, and a commit is on disk before it returns: a signed transaction
/// must outlive a power cut.
const SQLITE_SETUP: &str =
    "PRAGMA busy_timeout = 20000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
/// A replica that freezes inside a transaction must not hold its locks for ever.
const POSTGRES_SETUP: &str = "SET idle_in_transaction_session_timeout = '20s'";

enum Location {
    Nowhere,
    Sqlite(PathBuf),
    Postgres(SecretString),
}

/// The database. It is opened and migrated on first use.
pub struct Store {
    location: Location,
    pool: OnceCell<AnyPool>,
}

impl Store {
    /// PostgreSQL at `database_url`, or else SQLite in `home`. Touches neither.
    pub fn new(database_url: Option<SecretString>, home: Option<&Path>) -> Result<Self> {
        let is_postgres = |url: &SecretString| {
            let url = Url::parse(url.expose_secret());
            url.is_ok_and(|url| matches!(url.scheme(), "postgres" | "postgresql"))
        };
        let location = match (database_url, home) {
            (Some(url), _) if is_postgres(&url) => Location::Postgres(url),
            (Some(_), _) => {
                let message = "The database URL must start with postgres://. Unset it for SQLite.";
                return Err(Code::INVALID_CONFIG.error(message));
            }
            (None, Some(home)) => Location::Sqlite(home.join(SQLITE_FILE)),
            (None, None) => Location::Nowhere,
        };
        Ok(Self { location, pool: OnceCell::new() })
    }

    /// False if nothing can have been stored yet, so that a reader need not create the database.
    pub fn may_exist(&self) -> bool {
        match &self.location {
            Location::Nowhere => false,
            Location::Sqlite(path) => path.try_exists().unwrap_or(true),
            Location::Postgres(_) => true,
        }
    }

    /// Its file, unless it is PostgreSQL.
    pub fn path(&self) -> Option<&Path> {
        match &self.location {
            Location::Sqlite(path) => Some(path),
            Location::Nowhere | Location::Postgres(_) => None,
        }
    }

    /// The connections. Map a query's error with [`failed`].
    pub async fn pool(&self) -> Result<&AnyPool> {
        self.pool.get_or_try_init(|| Box::pin(self.open())).await
    }

    async fn open(&self) -> Result<AnyPool> {
        sqlx::any::install_default_drivers();
        match &self.location {
            Location::Postgres(url) => connect(url.expose_secret(), POSTGRES_SETUP).await,
            Location::Sqlite(path) => {
                let path = path.clone();
                let prepared = blocking(move || prepare_sqlite(&path)).await?;
                let (url, _lock) = prepared.map_err(failed)?;
                // A pool would retry a damaged file for its whole timeout, and then hide the cause.
                let mut first = AnyConnection::connect(&url).await.map_err(failed)?;
                first.execute(SQLITE_SETUP).await.map_err(failed)?;
                connect(&url, SQLITE_SETUP).await
            }
            Location::Nowhere => Err(Code::INVALID_CONFIG
                .error("There is nowhere to keep state. Set BARDO_HOME or BARDO_DATABASE_URL.")),
        }
    }
}

/// Makes the database file private, and takes the lock under which one process at a time migrates
/// it. (PostgreSQL has a lock of its own for that.)
fn prepare_sqlite(path: &Path) -> std::io::Result<(String, File)> {
    let path = std::path::absolute(path)?;
    let private = |path: &Path| File::options().append(true).create(true).mode(0o600).open(path);
    private_folder(path.parent().unwrap_or(&path))?;
    let lock = private(&path.with_extension("lock"))?;
    lock.lock()?;
    // Closing any handle of a file drops this process's SQLite locks on it, so never open it again.
    if !path.try_exists()? {
        private(&path)?;
    }
    let url = Url::from_file_path(&path).map_err(|()| std::io::ErrorKind::InvalidFilename)?;
    Ok((format!("sqlite://{}", url.path()), lock))
}

async fn connect(url: &str, setup: &'static str) -> Result<AnyPool> {
    let options = AnyPoolOptions::new()
        .max_connections(8)
        .acquire_timeout(Duration::from_secs(10))
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        });
    let pool = options.connect(url).await.map_err(failed)?;
    migrations::run(&pool).await?;
    Ok(pool)
}

/// The error for a failed query. sqlx's messages name neither the URL nor bound values.
pub fn failed(cause: impl fmt::Display) -> Error {
    STORE_UNAVAILABLE
        .error("The store cannot be used, so nothing that needs it was done. The owner should check the database.")
        .with_outside_text(&cause.to_string())
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.location {
            Location::Nowhere => f.write_str("Store(nowhere)"),
            Location::Sqlite(path) => write!(f, "Store({})", path.display()),
            Location::Postgres(_) => f.write_str("Store(PostgreSQL)"),
        }
    }
}
