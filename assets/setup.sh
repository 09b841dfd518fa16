#!/bin/sh
# Finds or installs what the Makefile needs. Only the path that was asked for goes to standard output.
#
#   setup.sh packages GROUP...   installs the Debian packages of the groups below that are missing
#   setup.sh cuda-headers        prints the directory of cuda.h
#   setup.sh nvcc                prints the path of the nvcc that the PTX is made with
#   setup.sh golangci-lint       prints the path of the Go linter
#   setup.sh python-linters      prints the directory of ruff and mypy
set -eu

cache=${XDG_CACHE_HOME:-$HOME/.cache}/chiaro

list_group() {
	case $1 in
	compiler) echo ca-certificates gcc libc6-dev ;;
	window) echo pkg-config libgl-dev libgl1-mesa-dri libegl1 libegl-mesa0 libx11-dev libxcursor-dev libxi-dev libxinerama-dev libxrandr-dev libxxf86vm-dev ;;
	display) echo xvfb xauth xdotool ;;
	python) echo python3 ;;
	python-tests) echo python3-numpy python3-pip ;;
	peers) echo python3-numpy python3-scipy python3-pil python3-open3d meshlab openexr libtiff-tools netpbm ffmpeg parallel glslang-tools ;;
	esac
}

install_packages() {
	missing=
	for package in $(for name; do list_group "$name"; done); do
		dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	if ! command -v apt-get >/dev/null; then
		echo "If the build fails, install this system's equivalents of:$missing" >&2
		return 0
	fi
	sudo=
	[ "$(id -u)" = 0 ] || sudo=sudo
	echo "Installing$missing" >&2
	$sudo apt-get update -q >&2 || true # one unreachable source need not stop it
	# shellcheck disable=SC2086 # the list is meant to be split
	if ! $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $missing >&2; then
		echo "As root, run: apt-get install$missing" >&2
		return 1
	fi
}

# create_environment NAME PACKAGE... makes the directory $cache/NAME from conda-forge, unless it is there.
create_environment() {
	directory=$cache/$1
	shift
	[ ! -e "$directory/complete" ] || return 0
	conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
	echo "Fetching $* from conda-forge into $directory" >&2
	rm -rf "$directory"
	"$conda" create -y -q -p "$directory" --override-channels -c conda-forge "$@" >&2 && touch "$directory/complete"
}

# find_headers TOOLKIT... prints the first directory with a cuda.h of version 12 or later, or of $CUDA_MAJOR.
find_headers() {
	for toolkit; do
		for directory in "$toolkit"/include "$toolkit"/targets/*/include; do
			if grep -Eqs "^#define CUDA_VERSION +${CUDA_MAJOR:-1[2-9]}[0-9]{3}" "$directory/cuda.h"; then
				echo "$directory"
				return 0
			fi
		done
	done
	return 1
}

get_cuda_headers() {
	nvcc=$(command -v nvcc || echo /usr/bin/nvcc)
	major=${CUDA_MAJOR:-12}
	find_headers "${CUDA_HOME:-/usr/local/cuda}" "${nvcc%/bin/nvcc}" /opt/cuda /usr ${CONDA_PREFIX:+"$CONDA_PREFIX"} && return
	create_environment "cuda-$major" "cuda-version=$major.*" cuda-cudart-dev && find_headers "$cache/cuda-$major" && return
	echo "The GPU build needs the headers of CUDA ${CUDA_MAJOR:-12 or 13}. Install the CUDA toolkit (set CUDA_HOME if it is not in" >&2
	echo "/usr/local/cuda), or install micromamba or conda, with which make fetches them. Then run make again." >&2
	return 1
}

# get_program NAME PACKAGE... prints the path of a program from conda-forge.
get_program() {
	name=$1
	shift
	if ! create_environment "$name-${1##*=}" "$@"; then
		echo "$name could not be fetched from conda-forge; that needs micromamba or conda." >&2
		return 1
	fi
	echo "$directory/bin/$name"
}

# get_go_linter VERSION prints the path of golangci-lint, which must be built by a Go as new as go.mod's.
get_go_linter() {
	directory=$cache/golangci-lint-$1
	[ -x "$directory/golangci-lint" ] || GOEXPERIMENT= GOBIN=$directory go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$1" >&2
	echo "$directory/golangci-lint"
}

task=$1
shift
case $task in
packages) install_packages "$@" ;;
cuda-headers) get_cuda_headers ;;
nvcc) get_program nvcc cuda-version=12.9 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev ;;
golangci-lint) get_go_linter v2.16.0 ;;
python-linters) ruff=$(get_program ruff ruff=0.16.9 mypy=2.3.0 numpy) && dirname "$ruff" ;;
*) exit 2 ;;
esac
