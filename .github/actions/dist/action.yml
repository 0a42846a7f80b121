name: Set up dist
description: Installs dist, and tells it where the release will be.
runs:
  using: composite
  steps:
    - name: Install dist
      shell: bash
      run: |
        version=$(sed -n 's/^cargo-dist-version = "\(.*\)"/\1/p' dist-workspace.toml)
        curl --proto '=https' --tlsv1.2 -fsSL \
          "https://github.com/axodotdev/cargo-dist/releases/download/v$version/cargo-dist-installer.sh" | sh
    # The installers download from the manifests' `repository`, and the source names none.
    - name: Name this repository
      shell: bash
      run: |
        for manifest in bardo-a2a/Cargo.toml golem-tools/Cargo.toml; do
          grep -q '^repository' "$manifest" || perl -pi -e \
            '$_ .= qq(repository = "$ENV{GITHUB_SERVER_URL}/$ENV{GITHUB_REPOSITORY}"\n) if /^\[package\]/' \
            "$manifest"
        done
