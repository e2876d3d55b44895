/** For `catch`: gives the error of a refused call. A crash, which a tool reports as STORE_FAILED, still fails the test. */
export function refusalOnly(failure) {
  if (!failure.error || failure.error.code === 'STORE_FAILED') throw failure
  return failure.error
}
