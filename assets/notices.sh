#!/bin/sh
# notices.sh PROGRAM prints the licence notices of Go and of every module that is linked into PROGRAM,
# with those of the C libraries and fonts that the modules bundle. It fails if a module has none.
set -eu

# print_notices TITLE DIRECTORY [FIND_OPTION...]
print_notices() {
	title=$1 directory=$2
	shift 2
	files=$(cd "$directory" && find . "$@" -type f -not -path '*/testdata/*' -not -name '*.go' \
		\( -iname 'licen[cs]e*' -o -iname 'unlicense*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' -o -iname '*-licen[cs]e*' -o -name 'OFL*' \) | LC_ALL=C sort)
	[ -n "$files" ] || { echo "notices.sh: $title has no licence file in $directory" >&2; exit 1; }
	echo "$files" | while read -r file; do
		printf '\n======== %s: %s ========\n\n' "$title" "${file#./}"
		cat "$directory/$file"
	done
}

echo "Chiaro includes the following software."
print_notices "$(go env GOVERSION)" "$(go env GOROOT)" -maxdepth 1
modules=$(go version -m "$1")
for module in $(echo "$modules" | awk '$1 == "dep" { print $2 "@" $3 }'); do
	print_notices "$module" "$(go list -m -f '{{.Dir}}' "${module%@*}")"
done
