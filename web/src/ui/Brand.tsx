export function Brand() {
  return (
    <span class="brand">
      <img src="assets/icon.svg" alt="" width={20} height={20} />
      auditapi
    </span>
  );
}
