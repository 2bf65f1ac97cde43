package com.example.shop;

/** An application's own exception, outside the library's packages. */
public class ShopException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ShopException(Throwable cause) {
    super(cause);
  }
}
