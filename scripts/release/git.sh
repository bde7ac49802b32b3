# `pip install git+...` of the last commit, for the oldest Python here.
source "$(dirname "$0")/common.sh"

git diff --quiet HEAD || echo "Changes that are not committed are not part of this check."
check_source "$(pythons | sed -n 1p)" "git+file://${root// /%20}@$(git rev-parse HEAD)"
