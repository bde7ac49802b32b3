# The source distribution, installed by pip for the newest Python here.
source "$(dirname "$0")/common.sh"

quietly "$python" -m build --sdist --no-isolation --outdir "$scratch"
check_source "$(pythons | tail -n 1)" "$scratch"/*.tar.gz
cp "$scratch"/*.tar.gz dist
