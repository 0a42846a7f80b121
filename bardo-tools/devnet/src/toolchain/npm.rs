//! Pinned npm packages, of which only the needed files are kept.

use std::fs;

use super::{Artifacts, run, unpack};
use crate::Progress;
use crate::cache::{Cache, Entry};
use crate::error::{At, Result};

pub(crate) struct Package {
    /// `name@version`, with an exact version.
    pub(crate) spec: &'static str,
    /// The files and folders to keep, relative to the package's root.
    pub(crate) keep: &'static [&'static str],
}

impl Package {
    pub(crate) fn name(&self) -> &'static str {
        self.spec.rsplit_once('@').map_or(self.spec, |(name, _version)| name)
    }

    /// Downloads the package, unless it is cached. None of its scripts run.
    pub(crate) async fn fetch(&self, cache: &Cache<'_>) -> Result<Artifacts> {
        let label = self.spec.trim_start_matches('@').replace('/', "-");
        let staging = match cache.entry("packages", &label, self.keep).await? {
            Entry::Ready(folder) => return Ok(Artifacts(folder)),
            Entry::Vacant(staging) => staging,
        };
        cache.report(Progress::Fetching(self.spec));

        let pack = ["pack", self.spec, "--ignore-scripts", "--prefer-offline", "--loglevel=error"];
        let printed = run("npm", &pack, staging.path()).await?;
        let tarball = printed.lines().last().unwrap_or_default();
        unpack(tarball, "package", self.keep, staging.path()).await?;

        let tarball = staging.path().join(tarball);
        fs::remove_file(&tarball).at(&tarball)?;
        staging.commit().map(Artifacts)
    }
}
