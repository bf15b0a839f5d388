# shellcheck shell=bash
for version in 2 4 5; do
  echo 'int main(int count) { while (count % 3) ++count; return count; }' | gcc -x c -gdwarf-$version - -o program
  objcopy --dump-section .debug_line=version_$version program
done
rm program
