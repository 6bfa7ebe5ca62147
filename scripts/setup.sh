# Sourced by the other scripts. Each need_* function installs one thing, and does nothing if it is there.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH="$PWD/.venv/bin:$PWD/.tools/postgresql/bin:$PWD/.tools/nodejs/bin:$PWD/.tools/pgbouncer/bin:$PATH:/usr/sbin"

say() { printf '%s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null; }
fail() { say "$*"; exit 1; }

is_new_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; }

make_venv() {
  local python
  for python in ${PYTHON:+"$PYTHON"} python3 python3.15; do
    if is_new_enough "$python"; then
      say "Making .venv"
      "$python" -m venv --clear .venv || fail "Python could not make .venv. On Debian, install python3-venv."
      return
    fi
  done
  fail "Python 3.15 or newer was not found. Install it, or name it in PYTHON."
}

# need_python [EXTRA...]: .venv, with this checkout and its dependencies at the versions in constraints.txt.
need_python() {
  { is_new_enough .venv/bin/python && .venv/bin/pip --version >/dev/null 2>&1; } || make_venv

  local requirements wanted stamp=".venv/installed-${*:-plain}"
  requirements=$(python -I - "$@" <<'PYTHON'
import sys, tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
extras = [name for extra in sys.argv[1:] for name in project["optional-dependencies"][extra]]
print(*project["dependencies"], *extras, sep="\n")
PYTHON
  )
  wanted=$(cat constraints.txt - <<<"$requirements" | cksum)
  if [[ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]]; then
    say "Installing Python packages"
    pip install --quiet --disable-pip-version-check -c constraints.txt -r <(echo "$requirements")
    echo "$wanted" >"$stamp"
  fi

  # Installing again would take the package away for a moment from whatever runs now.
  if ! [[ "$(python -I -c 'import taskinbox.server as s; print(*s.__path__)' 2>/dev/null)" -ef server ]]; then
    pip install --quiet --disable-pip-version-check --no-deps --editable .
  fi
}

from_debian() {
  has apt-get || return 1
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then
    has sudo || return 1
    as_root=(sudo "${as_root[@]}")
  fi
  say "Installing $* with apt-get"
  "${as_root[@]}" apt-get -qq update &&
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@" >/dev/null
}

from_conda_forge() {
  local conda
  for conda in micromamba mamba conda; do
    if has "$conda"; then
      say "Installing $1 into .tools with $conda"
      "$conda" create --quiet --yes --prefix "$PWD/.tools/${1%%[>=]*}" --override-channels -c conda-forge "$1"
      return
    fi
  done
  return 1
}

from_homebrew() {
  has brew && say "Installing $* with Homebrew" && brew install "$@"
}

has_postgres() {
  python -I -c 'from taskinbox.server.postgres_programs import find_programs; find_programs()' 2>/dev/null
}

need_postgres() {
  if [[ -n "${TASKINBOX_POSTGRES_PROGRAMS:-}" ]] || has_postgres; then return; fi
  # For root, PostgreSQL runs under another account, which may have no way into this checkout.
  { ((EUID == 0)) && from_debian postgresql && has_postgres; } ||
    from_conda_forge 'postgresql>=15' || from_homebrew postgresql@17 || from_debian postgresql || true
  has_postgres || fail "PostgreSQL 15 or newer could not be installed. Install it, and run this again."
}

has_node() {
  hash -r
  has npm && node -e 'process.exit(parseInt(process.versions.node) < 26 ? 1 : 0)' 2>/dev/null
}

need_node() {
  has_node || from_conda_forge 'nodejs>=26' || from_homebrew node || true
  has_node || fail "Node.js 26 or newer could not be installed. Install it with npm, and run this again."
}

# Leaves the browser's path in TASKINBOX_TEST_CHROMIUM. The headless build opens a page with a third of the work.
find_chromium() {
  local name
  for name in ${TASKINBOX_TEST_CHROMIUM:+"$TASKINBOX_TEST_CHROMIUM"} chromium-headless-shell chromium \
    chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
    if has "$name"; then
      TASKINBOX_TEST_CHROMIUM=$(command -v "$name")
      export TASKINBOX_TEST_CHROMIUM
      return
    fi
  done
  return 1
}

need_chromium() {
  find_chromium || from_homebrew --cask google-chrome || from_debian chromium-headless-shell ||
    from_debian chromium || true
  find_chromium || fail "Chromium could not be installed. Install it, or name it in TASKINBOX_TEST_CHROMIUM."
}

need_pgbouncer() {
  has pgbouncer || from_homebrew pgbouncer || from_debian pgbouncer || from_conda_forge pgbouncer ||
    fail "PgBouncer could not be installed. Install it, and run this again."
}
