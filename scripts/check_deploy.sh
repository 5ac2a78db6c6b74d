#!/usr/bin/env bash
# Lints and renders what is in deploy/ and needs a container or a cluster to run.
# Usage: check_deploy.sh FOLDER_OF_PROGRAMS
set -euo pipefail
bin=$(realpath "$1")
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Debian has neither Helm nor this version of Compose.
source scripts/packages.sh
use_conda_tools deploy kubernetes-helm docker-compose

# Helm says on standard error that the chart has a link in it.
quietly() {
  "$@" 2>"$work/errors" || {
    cat "$work/errors" >&2
    return 1
  }
}
expect() {
  grep --quiet --fixed-strings -- "$1" "$work/rendered" || {
    echo "This is missing from what was rendered: $1" >&2
    return 1
  }
}
# The server must get as far as opening the files that the chart's settings name.
expect_settings_to_reach() {
  sed -n '/server.toml: |/,/^---/s/^    //p' "$work/rendered" >"$work/server.toml"
  "$bin/ridgeline-server" --config "$work/server.toml" --listen 127.0.0.1:0 \
    --metrics 127.0.0.1:0 --health 127.0.0.1:0 2>"$work/rendered" || true
  expect "$1"
}
render() {
  quietly helm lint --strict deploy/helm/ridgeline --kube-version 1.30.0 "$@" >/dev/null || return
  quietly helm template trial deploy/helm/ridgeline --kube-version 1.30.0 "$@" >"$work/rendered"
}

render
expect 'demo = true'
expect 'kind: PodDisruptionBudget'
expect 'stick on req.hdr(ridgeline-scene)'
render --set allowPlaintext=true,world.existingClaim=maps,balancer.enabled=false,settings.threads=3
expect_settings_to_reach '/world/world.rdb: No such file'
render --set gpu.enabled=true,autoscaling.enabled=true,tls.secretName=keys,tls.mutual=true \
  --set tokensSecretName=tokens
expect 'nvidia.com/gpu: 1'
expect 'kind: HorizontalPodAutoscaler'
expect 'verify required'
expect_settings_to_reach '/tls/tls.crt: cannot be read'
if render --set service.type=LoadBalancer 2>/dev/null; then
  echo "The chart opens a public port with neither TLS nor allowPlaintext." >&2
  exit 1
fi

scripts/runtime_packages.sh "$bin/ridgeline-server" >"$work/rendered"
expect libgdal
docker-compose --file deploy/compose.yaml config --quiet

if command -v systemd-analyze >/dev/null; then
  sed "s|^ExecStart=|&$bin/|" deploy/systemd/ridgeline.service >"$work/ridgeline.service"
  systemd-analyze verify --recursive-errors=no "$work/ridgeline.service"
fi
echo "deploy/ is clean."
