export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly issues?: readonly object[],
  ) {
    super(message)
  }

  get body(): { message: string; status: number; code: string; issues?: readonly object[] } {
    const { message, status, code, issues } = this
    return { message, status, code, ...(issues && { issues }) }
  }
}
